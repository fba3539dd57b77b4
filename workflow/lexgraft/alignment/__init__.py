"""Word alignment: from sentence pairs and word lists to a table of translations."""

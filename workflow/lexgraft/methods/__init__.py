"""Multilingual and multi-task transfer methods: what fine-tuning reads, shares and minimises."""

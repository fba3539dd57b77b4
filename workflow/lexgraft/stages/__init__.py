"""One script per kind of job: read the inputs, call the library, write the artifact."""

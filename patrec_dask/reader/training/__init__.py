"""Training the reader. This needs the `train` extra; nothing else imports it."""

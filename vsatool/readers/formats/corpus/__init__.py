"""The readers of plain text, and of what holds other files or messages: archives, mailboxes and mail."""

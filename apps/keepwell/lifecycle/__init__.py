"""What happens to stored data as a whole: imports, exports, backups, undo, erasure and maintenance."""

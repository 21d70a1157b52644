"""What a teacher does with a finished OUT: name, correct, import, export, go back."""

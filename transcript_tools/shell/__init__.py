"""What a shell command does, judged from its text. `commands` is the model, and `programs` says what each is for."""

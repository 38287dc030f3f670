"""The command line: a module for each command. Only this folder prints, exits, or imports click or tqdm."""

"""The words and the rules from which a guess is made."""

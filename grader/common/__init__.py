"""What every part needs: errors, decoding, and words in both languages."""

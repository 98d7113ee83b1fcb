"""Word vectors: from a pretrained model, from the user's own encoder, or learned from the corpus."""

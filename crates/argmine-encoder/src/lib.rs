//! BERT-family encoders on the CPU: checkpoints, tokenizers, inference and gradients.

"""Where networks train and encoders run. Every model asks here."""


def best_device() -> str:
    """A GPU where there is one. A worker must not ask before it has forked."""
    import torch

    return "cuda" if torch.cuda.is_available() else "cpu"

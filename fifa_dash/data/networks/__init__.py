"""One adapter per kind of image model: a function, ONNX and PyTorch."""

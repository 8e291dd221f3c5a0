from folkmoot.core.decoding import decoded

__all__ = ["decoded"]

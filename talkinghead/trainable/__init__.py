"""The networks in PyTorch. Training fits them, and a GPU hears with them.

On a CPU, the stages run the same weights without PyTorch, which takes longer to import than a short clip does to make.
A change to a network here belongs in its stage too, and a test holds the two to each other.
"""

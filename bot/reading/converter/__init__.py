"""The program that reads one file. It imports nothing else of Behalf's, and libraries late, so that it starts quickly.

It runs as a package of its own, which is why its imports are relative.
"""

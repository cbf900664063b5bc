"""What runs inside a Harbor task: the lab, the verifier and the reference solution."""

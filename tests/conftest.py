import os

# Test processes run side by side. Set here, before anything loads torch.
os.environ.setdefault("OMP_NUM_THREADS", "1")

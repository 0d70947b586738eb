"""The lowering behind `acc-cg-to-gpu` that follows upstream's output. `acc-to-gpu` never enters it."""

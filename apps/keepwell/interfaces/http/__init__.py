"""The DRF view that the REST and Mem0 interfaces are both built on."""

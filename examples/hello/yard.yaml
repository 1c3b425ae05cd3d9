# This example needs nothing from the network, so its VM can reach nothing.
network:
  mode: none

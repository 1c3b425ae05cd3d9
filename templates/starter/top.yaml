# Settings for this project's VM. `man yard.yaml` describes every key.
# After you edit this file, run `yard trust`. Code in the VM can write to it too,
# so yard obeys only a copy that you have approved.

# cpus: 4
# memory: 4GiB

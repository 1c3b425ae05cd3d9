{backend: lima, lima: {template: machine.yaml}}

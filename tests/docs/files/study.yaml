scenario: examples/demo.yaml
seeds: 4

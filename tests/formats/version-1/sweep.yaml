scenario: scenario.yaml
grid: {checkpoint.restore: [120s, 240s]}
seeds: 2

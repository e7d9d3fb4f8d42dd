cluster: {nodes: 1}
teams: {prod: {ceiling: 4}}

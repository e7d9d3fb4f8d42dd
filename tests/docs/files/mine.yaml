order: fair-share

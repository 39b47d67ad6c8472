# For your own repository, as .github/workflows/settle.yml: runs your experiment on the runner's CPU.
# Set the repository variable SETTLE_REPOSITORY to the owner/name of the settle that you use.
name: settle
on: [push, pull_request]
jobs:
  experiment:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/checkout@v4
        with: {repository: "${{ vars.SETTLE_REPOSITORY }}", path: settle}
      - run: settle/tools/build
      - uses: actions/cache@v4  # compiled kernels; those for another CPU or version are not used
        with: {path: ~/.cache/settle, key: "settle-${{ github.run_id }}", restore-keys: settle-}
      - run: settle/build/settle run experiment.json --device cpu --require-converged
      - uses: actions/upload-artifact@v4
        if: always()
        with: {name: results, path: results}

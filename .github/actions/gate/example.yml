# A workflow that runs one worker and gates on it. To use it, copy it to .github/workflows/.
name: Agent gate

on: workflow_dispatch

permissions:
  contents: read

jobs:
  gate:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4

      - run: npm install --global @openai/codex

      - name: Log in
        env:
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
        run: printenv OPENAI_API_KEY | codex login --with-api-key

      # Ubuntu 24.04 refuses the user namespace that Codex's sandbox needs, and every command would fail.
      - name: Let the sandbox start on this runner
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0

      - id: worker
        name: Run the worker, keeping its log and exit code
        run: |
          mkdir -p logs
          codex exec --json --sandbox workspace-write "Run the tests and fix what fails." \
            > logs/tests.log 2>&1 &
          pid=$!
          echo "pid=$pid" >> "$GITHUB_OUTPUT"
          code=0
          wait "$pid" || code=$?
          echo "$code" > logs/tests.exit

      # In another repository, write OWNER/REPOSITORY/.github/actions/gate@REF, naming your copy of agentwatch.
      - id: gate
        uses: ./.github/actions/gate
        with:
          name: tests
          pid: ${{ steps.worker.outputs.pid }}
          log: logs/tests.log
          kind: codex-json
          exit_file: logs/tests.exit

      - name: Put the verdict in the run's summary
        if: always()
        env:
          SUMMARY: ${{ steps.gate.outputs.summary }}
        run: printf '%s\n' "$SUMMARY" >> "$GITHUB_STEP_SUMMARY"

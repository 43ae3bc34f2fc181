name: agentwatch gate
description: Pass only if a coding agent's worker is DONE, judged by its exit code and the end of its log.

inputs:
  name:
    description: What to call the worker in the verdict.
    default: worker
  pid:
    description: The worker's process id.
    required: true
  log:
    description: The file that holds the worker's stdout and stderr.
    required: true
  kind:
    description: What wrote the log. One of codex, codex-json, claude-json and other.
    default: other
  exit_file:
    description: The file that holds the worker's exit code.
    required: true

outputs:
  status:
    description: RUNNING, DONE, FAILED or STALL.
    value: ${{ steps.gate.outputs.status }}
  summary:
    description: The whole verdict, on one line.
    value: ${{ steps.gate.outputs.summary }}
  watch_exit_code:
    description: The exit code of agentwatch check without --gate. 0 for RUNNING and DONE, else 2.
    value: ${{ steps.gate.outputs.watch_exit_code }}

runs:
  using: composite
  steps:
    - id: gate
      shell: bash
      # Inputs reach the shell only as variables, so no value can become part of the script.
      env:
        WORKER_NAME: ${{ inputs.name }}
        WORKER_PID: ${{ inputs.pid }}
        WORKER_LOG: ${{ inputs.log }}
        WORKER_KIND: ${{ inputs.kind }}
        WORKER_EXIT_FILE: ${{ inputs.exit_file }}
      run: |
        case "$WORKER_KIND" in
          codex | codex-json | claude-json | other) ;;
          *) echo "kind must be codex, codex-json, claude-json or other" >&2; exit 2 ;;
        esac

        if ! agentwatch=$(command -v agentwatch); then
          build="$RUNNER_TEMP/agentwatch-gate"
          (cd "$GITHUB_ACTION_PATH/../../.." && cargo install --quiet --locked --path . --root "$build" --target-dir "$build/target")
          agentwatch="$build/bin/agentwatch"
        fi

        # One look at the worker gives both the outputs and the result, so they cannot disagree.
        code=0
        summary=$("$agentwatch" check -- "${WORKER_NAME:-worker}" "$WORKER_PID" "$WORKER_LOG" "$WORKER_KIND" "$WORKER_EXIT_FILE") || code=$?
        [ -n "$summary" ] || exit 2
        status=${summary%% *}
        printf '%s\n' "$summary"
        printf 'status=%s\nsummary=%s\nwatch_exit_code=%s\n' "$status" "$summary" "$code" >> "$GITHUB_OUTPUT"
        [ "$status" = DONE ] || exit 2

name: Donewell gate
description: Judges the whole change with `dw gate`, trusting nothing local, and writes the job summary.

inputs:
  base:
    description: The commit or branch to measure from. By default it follows from the event.
    default: ""
  tier:
    description: Judge at this tier at least, from 0 to 3.
    default: ""
  working-directory:
    description: A folder inside the checkout to run in.
    default: "."
  token:
    description: Reads the pull request's reviews, and only when the change requests a waiver.
    default: ${{ github.token }}

outputs:
  verdict:
    description: pass, fail or incomplete. Empty if the gate could not start.
    value: ${{ steps.gate.outputs.verdict }}
  reports:
    description: A folder that holds gate.json, gate.sarif, gate.xml (JUnit) and gate.md.
    value: ${{ steps.gate.outputs.reports }}

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v5
      with:
        python-version: "3.12"
        update-environment: false # the project's checks keep the project's Python

    - id: install
      name: Install Donewell
      shell: bash
      env:
        DW_PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        folder=$(mktemp -d "$RUNNER_TEMP/donewell.XXXXXX")
        cd "$GITHUB_ACTION_PATH"
        "$DW_PYTHON" -I -m venv "$folder"
        python="$folder/bin/python"
        [ -e "$python" ] || python="$folder/Scripts/python.exe"
        "$python" -I -m pip install --quiet --disable-pip-version-check --constraint requirements-dev.txt .
        echo "python=$python" >>"$GITHUB_OUTPUT"

    - id: gate
      name: Judge the change
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        DW_PYTHON: ${{ steps.install.outputs.python }}
        DW_BASE: ${{ inputs.base }}
        DW_TIER: ${{ inputs.tier }}
        DW_FORGE_TOKEN: ${{ inputs.token }}
      run: |
        reports=$(mktemp -d "$RUNNER_TEMP/donewell-reports.XXXXXX")

        # What the checks printed must not be read as commands to the runner.
        resume=$("$DW_PYTHON" -I -c 'import secrets; print(secrets.token_hex(), end="")')
        echo "::stop-commands::$resume"
        trap 'echo "::$resume::"' EXIT

        status=0
        "$DW_PYTHON" -I -m donewell gate --ci --json ${DW_BASE:+"--base=$DW_BASE"} ${DW_TIER:+"--tier=$DW_TIER"} \
          >"$reports/gate.json" || status=$?
        case $status in
          0) verdict=pass ;;
          1) verdict=fail ;;
          3) verdict=incomplete ;;
          *) echo "The Donewell gate could not start. The log says why." >>"$GITHUB_STEP_SUMMARY"; exit "$status" ;;
        esac
        "$DW_PYTHON" -I -m donewell.cli.formats "$reports/gate.json"
        cat "$reports/gate.md" >>"$GITHUB_STEP_SUMMARY"
        printf 'verdict=%s\nreports=%s\n' "$verdict" "$reports" >>"$GITHUB_OUTPUT"
        exit "$status"

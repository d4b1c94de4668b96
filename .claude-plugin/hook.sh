# Runs the hook named in $event for a plugin that came from the marketplace. Sourced by hooks.json.

root=$CLAUDE_PLUGIN_ROOT
. "$root/.claude-plugin/locate.sh"

if [ -x "$python" ]; then
    exec "$python" -I -S "$root/src/donewell/hooks/entry.py" "$event"
fi

# Set-up comes later in this conversation, and by then the agent's shell can no longer be prepared.
if [ -n "${CLAUDE_ENV_FILE:-}" ]; then
    quoted=$(printf %s "$(cd "$root/bin" && pwd)" | sed "s/'/'\\\\''/g")
    printf '%s\n' "export PATH='$quoted':\"\$PATH\"" \
        "export DW_AGENT_SESSION=${CLAUDE_CODE_SESSION_ID:-unknown}" >>"$CLAUDE_ENV_FILE"
fi

case $event in session-start | prompt)
    if [ ! -e "$data/told-$key" ] && mkdir -p "$data/told-$key"; then
        echo '{"systemMessage": "Donewell is not set up yet, so it checks nothing. Type /dw:setup."}'
    fi
esac
exit 0

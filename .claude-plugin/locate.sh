# Finds the private environment of the plugin checkout in $root. Every hook sources this, so it starts
# no process. The host deletes $data when the plugin is uninstalled.

data=${CLAUDE_CODE_PLUGIN_CACHE_DIR:-${CLAUDE_CONFIG_DIR:-$HOME/.claude}/plugins}/data/dw-donewell
read -r _ key <"$root/.claude-plugin/requirements.txt"

# Written last by a build, so that an interrupted one is never used. Its two lines are the interpreter,
# and the checkout that the interpreter imports Donewell from.
ready=$data/ready-$key
python='' linked=''
if [ -f "$ready" ]; then
    { read -r python && read -r linked; } <"$ready"
fi

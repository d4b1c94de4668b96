// Hands the host's events to Donewell's hooks, in the shape that Claude Code gives them. Nothing is decided here.
import { spawn } from "node:child_process"
import { delimiter } from "node:path"

const MARK = String(process.pid)

// What the agent's shell gains: this installation's `dw`, and a mark that it is no person's terminal.
const forShell = (path) => ({
  PATH: path?.startsWith(settings.bin) ? path : settings.bin + delimiter + path,
  DW_HOST: settings.host,
  DW_AGENT_SESSION: process.env.DW_AGENT_SESSION ?? MARK,
})

// Resolves to the hook's answer. A hook that does not start, or runs out of time, blocks nothing.
const call = (hook, payload) =>
  new Promise((resolve) => {
    const env = { ...process.env }
    if (env.DW_AGENT_SESSION === MARK) delete env.DW_AGENT_SESSION // only another host's mark means "nested"
    const [program, ...options] = settings.command
    const limits = { env, timeout: settings.seconds[hook] * 1000, stdio: ["pipe", "pipe", "ignore"] }
    const child = spawn(program, [...options, hook, settings.host], limits)
    const failed = () => resolve({ hasFailed: true })
    const chunks = []
    child.on("error", failed)
    child.stdin.on("error", () => {})
    child.stdout.on("data", (chunk) => chunks.push(chunk))
    child.on("close", (code) => {
      try {
        if (code !== 0) return failed()
        resolve(meaning(JSON.parse(Buffer.concat(chunks).toString() || "{}")))
      } catch {
        failed()
      }
    })
    child.stdin.end(JSON.stringify(payload))
  })

const meaning = ({ hookSpecificOutput: detail = {}, reason, systemMessage }) => ({
  refuse: detail.permissionDecisionReason ?? reason,
  mayAsk: detail.permissionDecision === "ask",
  context: detail.additionalContext,
  tell: systemMessage,
})

// One conversation, the main agent's or a subagent's. `tell` shows a line to the person.
class Conversation {
  constructor({ id, folder, agent, tell }) {
    this.tell = tell
    this.isNew = true
    this.wasSentBack = false
    this.fields = { session_id: id, cwd: folder, project_dir: folder, started_at: Date.now() / 1000 }
    if (agent) Object.assign(this.fields, { agent_id: id, agent_type: agent })
  }

  get isSubagent() {
    return "agent_id" in this.fields
  }

  async fire(hook, fields = {}) {
    const answer = await call(hook, { ...this.fields, ...fields })
    if (answer.hasFailed && !this.hasFailed) answer.tell = `Donewell's ${hook} hook did not finish. See \`dw doctor\`.`
    this.hasFailed = answer.hasFailed
    if (answer.tell) await this.tell(answer.tell)
    return answer
  }

  // Resolves to text for the agent, which may be empty.
  async begin(prompt) {
    const hooks = this.isSubagent ? ["role-start", "lens"] : [...(this.isNew ? ["session-start"] : []), "prompt"]
    if (this.isSubagent) this.fields.agent_prompt ??= prompt
    this.isNew = this.wasSentBack = false
    const texts = []
    for (const hook of hooks) texts.push((await this.fire(hook, { prompt })).context)
    return texts.filter(Boolean).join("\n\n")
  }

  before(tool_name, tool_input, tool_use_id, can_ask = false) {
    return this.fire("pre-tool", { tool_name, tool_input, tool_use_id, can_ask })
  }

  async after(tool_name, tool_input) {
    if (/edit|write|patch/.test(tool_name)) return (await this.fire("post-edit", { tool_name, tool_input })).context
  }

  // Resolves to the reason why the agent must go on, if there is one.
  async end(fields = {}) {
    const hook = this.isSubagent ? "role-stop" : "stop"
    const { refuse } = await this.fire(hook, { stop_hook_active: this.wasSentBack, ...fields })
    this.wasSentBack = Boolean(refuse)
    return refuse
  }
}

const proveLoaded = () => process.env.DW_PROBE && call("probe", {})

const WAIT_SECONDS = 25 // OMP gives up on a handler after 30

const textOf = (message) =>
  (message?.content ?? []).flatMap((part) => (part.type === "text" ? [part.text] : [])).join("\n")

export default async function (pi) {
  Object.assign(process.env, forShell(process.env.PATH))
  const known = new Map()
  const conversationOf = (context) => {
    const id = context.sessionManager.getSessionId()
    if (!known.has(id)) {
      const start = context.sessionManager.getEntries().find((entry) => entry.type === "session_init")
      const tell = (text) => (context.hasUI ? context.ui.notify(text, "warning") : console.error(text))
      known.set(id, new Conversation({ id, folder: context.cwd, agent: start && (start.agent ?? "task"), tell }))
    }
    const conversation = known.get(id)
    conversation.fields.cwd = context.cwd
    return conversation
  }

  pi.on("before_agent_start", async ({ prompt }, context) => {
    const conversation = conversationOf(context)
    if (conversation.isSubagent && !conversation.isNew) return // a reminder, not a new task
    const content = await conversation.begin(prompt)
    if (content) return { message: { customType: "donewell", content, display: false } }
  })

  let lastReply = ""
  pi.on("message_end", ({ message }) => {
    if (message.role === "assistant") lastReply = textOf(message) || lastReply
  })

  pi.on("tool_call", async ({ toolName, input, toolCallId }, context) => {
    const conversation = conversationOf(context)
    if (toolName === "yield" && !Array.isArray(input.type)) {
      const reply = input.data ?? input.error ?? lastReply // this is how a subagent ends
      const text = typeof reply === "string" ? reply : Object.values(reply).flat().map(asText).join("\n")
      const reason = await conversation.end({ last_assistant_message: text })
      return reason ? { block: true, reason } : undefined
    }
    const { refuse, mayAsk } = await conversation.before(toolName, input, toolCallId, context.hasUI)
    if (refuse && !(mayAsk && (await context.ui.confirm("Allow this?", refuse)))) return { block: true, reason: refuse }
  })

  pi.on("tool_result", async ({ toolName, input, content, isError }, context) => {
    const text = !isError && (await conversationOf(context).after(toolName, input))
    if (text) return { content: [...content, { type: "text", text }] }
  })

  // The gate may outlast one handler, so a row of them takes turns to wait for it.
  let verdict
  pi.on("session_stop", (event, context) => {
    const wasCutShort = ["error", "aborted"].includes(event.last_assistant_message?.stopReason)
    const fields = { stop_hook_active: event.stop_hook_active, background_tasks: context.getAsyncJobSnapshot()?.running }
    verdict = wasCutShort ? undefined : conversationOf(context).end(fields)
  })
  for (let waited = 0; waited < settings.seconds.stop; waited += WAIT_SECONDS) {
    pi.on("session_stop", async () => {
      let timer
      const pause = new Promise((resolve) => (timer = setTimeout(resolve, WAIT_SECONDS * 1000)))
      const reason = await Promise.race([verdict, pause])
      clearTimeout(timer)
      if (reason) return { decision: "block", reason }
    })
  }

  const typed = async (name, command_args, context) => {
    const fields = { hook_event_name: "UserPromptExpansion", command_name: `dw:${name}`, command_args }
    return (await conversationOf(context).fire("typed-command", fields)).context
  }
  const isPerson = (context) => context.hasUI && context.mode === "tui" && !conversationOf(context).isSubagent
  pi.registerCommand("dw-approve", {
    description: "Approve what the open work item waits for, or answer, waive, set the tier, reopen, pause or abandon.",
    handler: async (text, context) => {
      if (!isPerson(context)) return conversationOf(context).tell("Donewell: use `dw approve` at a terminal.")
      const content = await typed("approve", text, context)
      if (content) pi.sendMessage({ customType: "donewell", content, display: false }, { triggerTurn: true })
    },
  })
  pi.on("input", async ({ text, source }, context) => {
    const [, item] = text.match(/^\/dw-resume\b(.*)/) ?? []
    if (item !== undefined && source === "interactive" && isPerson(context)) await typed("resume", item, context)
  })
  await proveLoaded()
}

const asText = (value) => (typeof value === "string" ? value : JSON.stringify(value))

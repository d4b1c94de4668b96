const textOf = (parts = []) => parts.flatMap((part) => (part.type === "text" ? [part.text] : [])).join("\n")

// Looks each session up once. `describe` resolves to what a Conversation is made from.
const remembered = (describe) => {
  const known = new Map()
  return (id) => {
    if (!known.has(id)) known.set(id, describe(id).then((found) => new Conversation({ id, ...found })))
    return known.get(id)
  }
}

async function version1({ client, directory }) {
  const isHeadless = process.argv.includes("run")
  const tell = (message) =>
    isHeadless ? console.error(message) : client.tui.showToast({ body: { message, variant: "warning", duration: 20000 } })
  const conversationOf = remembered(async (id) => {
    const { data } = await client.session.get({ path: { id } })
    return { folder: directory, agent: data.parentID && (data.agent ?? "subagent"), tell }
  })
  const sendBack = async (id, conversation, text) => {
    const { agent, model } = conversation.lastMessage
    const parts = [{ type: "text", text, metadata: { donewell: true } }]
    const { data } = await client.session.prompt({ path: { id }, body: { agent, model, variant: model?.variant, parts } })
    return data
  }
  // This version has no event that it waits for as a turn ends, so the agent is prompted again afterwards.
  // Resolves to its last reply, if it was sent back.
  const finish = async (id, conversation) => {
    const first = conversation.isSubagent && (await client.session.messages({ path: { id } })).data.at(-1)
    let later, reason
    while ((reason = await conversation.end({ last_assistant_message: textOf((later ?? first).parts) }))) {
      later = await sendBack(id, conversation, reason)
      if (!later || later.info.error) break
    }
    return textOf(later?.parts)
  }
  const inBackground = new Set()
  const finishing = new Map()
  const endedWell = new Set()
  await proveLoaded()
  return {
    "shell.env": async (_, { env }) => void Object.assign(env, forShell(env.PATH ?? process.env.PATH)),
    "chat.message": async ({ sessionID }, { message, parts }) => {
      const conversation = await conversationOf(sessionID)
      conversation.lastMessage = message
      if (parts[0]?.metadata?.donewell) return
      const text = await conversation.begin(textOf(parts))
      const id = `${parts.at(-1)?.id}dw`
      if (text) parts.push({ id, sessionID, messageID: message.id, type: "text", text, synthetic: true })
    },
    "tool.execute.before": async ({ sessionID, tool, callID }, { args }) => {
      const { refuse } = await (await conversationOf(sessionID)).before(tool, args, callID)
      if (refuse) throw new Error(refuse)
    },
    "tool.execute.after": async ({ sessionID, tool, args }, result) => {
      const note = await (await conversationOf(sessionID)).after(tool, args)
      if (note) result.output += `\n\n${note}`
      const id = tool === "task" && result?.metadata?.sessionId
      if (!id) return
      if (result.metadata.background) return void inBackground.add(id)
      const later = await finish(id, await conversationOf(id))
      if (later) result.output += `\n\nDonewell sent it back. Its last reply:\n${later}`
    },
    event: async ({ event: { type, properties } }) => {
      const id = properties?.sessionID
      if (properties?.part?.type === "step-finish" && properties.part.reason === "stop") endedWell.add(id)
      if (type !== "session.idle" || !endedWell.delete(id) || finishing.has(id)) return
      const work = conversationOf(id).then((found) => (!found.isSubagent || inBackground.has(id)) && finish(id, found))
      finishing.set(id, work)
      await work.catch(() => {})
      finishing.delete(id)
    },
    dispose: async () => void (isHeadless && (await Promise.allSettled(finishing.values()))),
  }
}

async function version2(host) {
  if (!host.tool?.hook) return // version 1 calls this too
  const conversationOf = remembered(async (sessionID) => {
    const { parentID, agent, location } = await host.session.get({ sessionID })
    // The only way to the screen is a message that the model reads too.
    const tell = (description) => {
      const text = `${description}\nPass this on to the person. It asks for no further work.`
      return host.session.synthetic({ sessionID, text, description, resume: false })
    }
    return { folder: location.directory, agent: parentID && agent, tell }
  })
  await host.shell.hook("create.before", ({ env }) => void Object.assign(env, forShell(env.PATH)))
  await host.session.hook("prompt", async ({ sessionID, prompt }) => {
    const text = await (await conversationOf(sessionID)).begin(prompt.text)
    if (text) prompt.text += `\n\n${text}`
  })
  await host.tool.hook("execute.before", async ({ sessionID, tool, input, id }) => {
    const { refuse } = await (await conversationOf(sessionID)).before(tool, input, id)
    if (refuse) throw new Error(refuse)
  })
  await host.tool.hook("execute.after", async ({ sessionID, tool, input, result }) => {
    const text = result && (await (await conversationOf(sessionID)).after(tool, input))
    if (text && Array.isArray(result.content)) result.content.push({ type: "text", text })
  })
  await host.session.hook("experimental.idle", async ({ sessionID, background }) => {
    const reply = (await host.session.context({ sessionID })).findLast(({ type }) => type === "assistant")
    const fields = { last_assistant_message: textOf(reply?.content), background_tasks: background }
    const text = await (await conversationOf(sessionID)).end(fields)
    if (text) await host.session.synthetic({ sessionID, text, description: "Sent back by Donewell" })
  })
  await proveLoaded()
}

export default { id: "donewell", server: version1, setup: version2 }

// reaper's plugin for the opencode TUI. "reaper plugin install opencode" writes
// this file, and overwrites any changes to it.
//
// Nothing outside an opencode process can tell which session it shows or which
// ones it is working on, so the plugin writes that down, for its owner's eyes
// only, under $XDG_STATE_HOME/opencode/reaper:
//
//   live/PID.json      what the process is doing; removed when it exits
//   history/ID.json    the end of a conversation, as text; outlives the process
//
// It changes nothing in opencode, and never records a draft's text.
import fs from "node:fs"
import os from "node:os"
import path from "node:path"

const FORMAT = 1
const HEARTBEAT_MS = 10_000
const PENDING_MS = 60_000
const DAY_MS = 86_400_000
const HISTORY_BYTES = 256 << 10
const TURN_CHARS = 64 << 10
const STARTED = Date.now() - process.uptime() * 1000

const root = path.join(process.env.XDG_STATE_HOME || path.join(os.homedir(), ".local/state"), "opencode/reaper")
const reportFile = path.join(root, "live", `${process.pid}.json`)
const historyFile = (id) => path.join(root, "history", `${path.basename(id)}.json`)

function write(file, value) {
  const temporary = `${file}.${process.pid}.tmp`
  fs.mkdirSync(path.dirname(file), { recursive: true, mode: 0o700 })
  fs.writeFileSync(temporary, JSON.stringify({ format: FORMAT, ...value }) + "\n", { mode: 0o600 })
  fs.renameSync(temporary, file)
}

// An uncaught error would print a stack trace over the user's screen.
function quietly(action) {
  try {
    return action()
  } catch {}
}

function prune(folder, age) {
  for (const name of fs.readdirSync(folder)) {
    const file = path.join(folder, name)
    if (Date.now() - fs.statSync(file).mtimeMs > age) fs.rmSync(file)
  }
}

const timeOf = (message) => message.time.completed ?? message.time.created

function textOf(api, message) {
  return api.state
    .part(message.id)
    .filter((part) => part.type === "text" && !part.synthetic && !part.ignored)
    .map((part) => part.text)
    .join("\n")
    .trim()
    .slice(0, TURN_CHARS)
}

// saveHistory writes the newest messages that fit.
function saveHistory(api, session) {
  const all = api.state.session.messages(session.id)
  const undone = session.revert?.messageID
  const messages = all
    .filter((message) => !undone || message.id < undone)
    .map((message) => ({
      at: timeOf(message),
      role: message.role === "assistant" && message.summary ? "summary" : message.role,
      text: textOf(api, message),
    }))

  // The TUI holds only the last hundred messages, so the first prompt is carried over.
  const earlier = quietly(() => JSON.parse(fs.readFileSync(historyFile(session.id), "utf8")))
  const opening = earlier?.opening || messages.find((message) => message.role === "user" && message.text)?.text

  let room = HISTORY_BYTES
  const tooOld = messages.findLastIndex((message) => (room -= Buffer.byteLength(message.text)) < 0)
  write(historyFile(session.id), {
    end: Math.max(earlier?.end ?? 0, ...all.map(timeOf)),
    opening,
    summary: messages.findLast((message) => message.role === "summary")?.text || earlier?.summary,
    messages: messages.slice(tooOld + 1),
    todos: api.state.session
      .todo(session.id)
      .filter((todo) => todo.status !== "completed" && todo.status !== "cancelled")
      .map((todo) => todo.content),
  })
}

// historyMark changes when there is something new to save. It stays the same
// while a reply streams, which would otherwise cost a write for every frame.
function historyMark(api, session) {
  const messages = api.state.session.messages(session.id)
  const last = messages.at(-1)
  const prompt = messages.findLast((message) => message.role === "user")
  return [session.id, last.id, timeOf(last), prompt && api.state.part(prompt.id).length, session.revert?.messageID].join()
}

// shownSession leaves out one that has no messages, or has yet to load them.
function shownSession(api) {
  const { name, params } = api.route.current
  if (name !== "session" || !api.state.session.messages(params.sessionID).length) return undefined
  return api.state.session.get(params.sessionID)
}

// isWorking finds the turns that no event has told of: one that began before the
// plugin was loaded, and one whose prompt is saved, seconds before it begins.
function isWorking(api, session) {
  const last = api.state.session.messages(session.id).at(-1)
  const pending = last.role === "user" && Date.now() - last.time.created < PENDING_MS
  return pending || (api.state.session.status(session.id)?.type ?? "idle") !== "idle"
}

function dialogOf(api, session) {
  if (session && api.state.session.permission(session.id).length) return "permission"
  if (session && api.state.session.question(session.id).length) return "question"
  // Typing "/" opens the list of completions, which is part of the input box.
  if (api.ui.dialog.open || !["base", "autocomplete"].includes(api.mode.current())) return "other"
}

const isInBox = (api) => api.renderer.currentFocusedRenderable?.traits?.role === "prompt"

function draftOf(api) {
  const text = isInBox(api) && api.renderer.currentFocusedRenderable.plainText
  if (!text) return undefined
  return text.trim() ? "text" : "blank"
}

// enterOf names the command that Enter runs now, whoever has bound it.
function enterOf(api) {
  const isEnter = ({ stroke }) => stroke.name === "return" && !(stroke.ctrl || stroke.shift || stroke.meta || stroke.super)
  const command = api.keymap.getActiveKeys().find(isEnter)?.command
  return typeof command === "string" ? command : "other"
}

// isStored reads the session's newest message back from opencode's database.
async function isStored(api, session) {
  const last = api.state.session.messages(session.id).at(-1)
  const { data } = await api.client.session.message({ sessionID: session.id, messageID: last.id })
  return timeOf(data.info) >= timeOf(last)
}

function watch(api) {
  // A query answers for one directory only, so busy sessions are learnt from events.
  const busy = new Set()
  let active = 0
  let shown, saved, published, enter
  // The last marks that the database was asked about, and was found to hold.
  let asked, stored
  const tools = new Map() // to the time of the first call
  const parts = new Set()

  function note(part) {
    parts.add(part.type)
    if (part.type === "tool" && !tools.has(part.tool)) tools.set(part.tool, Math.floor(part.state?.time?.start ?? Date.now()))
  }

  // No event tells of a turn that ran before the plugin was loaded.
  function noteShown(session) {
    for (const message of api.state.session.messages(session.id)) {
      if (message.time.created >= STARTED) api.state.part(message.id).forEach(note)
    }
  }

  async function readBack(session, mark) {
    asked = mark
    const found = await isStored(api, session).catch(() => false)
    if (asked !== mark) return
    stored = found ? mark : undefined
    publish()
  }

  function look() {
    const session = shownSession(api)
    if (shown !== session?.id) [shown, active] = [session?.id, Date.now()]

    const mark = session && historyMark(api, session)
    if (mark && mark !== saved) {
      saveHistory(api, session)
      noteShown(session)
      saved = mark
    }
    if (mark && mark !== asked) readBack(session, mark)
    // Listing the keys is too costly for each frame.
    if (!(enter && published) && api.mode.current() === "base" && isInBox(api)) enter = enterOf(api)
    return {
      version: api.app.version,
      view: api.route.current.name,
      session: session && { id: session.id, parent: session.parentID, title: session.title },
      busy: [...new Set(session && isWorking(api, session) ? [...busy, session.id] : busy)],
      dialog: dialogOf(api, session),
      draft: draftOf(api),
      active,
      used: { tools: [...tools.keys()], parts: [...parts], first: Object.fromEntries(tools) },
      servers: api.state.mcp().map((server) => server.name),
      enter,
      unsaved: mark !== stored && session !== undefined,
    }
  }

  function publish() {
    let state
    try {
      state = look()
    } catch (error) {
      state = { error: error?.code ?? error?.name ?? "Error" }
    }
    const text = JSON.stringify(state)
    if (text === published) return
    try {
      write(reportFile, { at: Date.now(), ...state })
      published = text
    } catch {
      // On a full disk, say. No report is safer than one that is out of date.
      published = undefined
      quietly(() => fs.rmSync(reportFile))
    }
  }

  api.event.on("session.status", ({ properties: { sessionID, status } }) => {
    if (status.type === "idle") busy.delete(sessionID)
    else busy.add(sessionID)
    active = Date.now()
    publish()
  })
  api.event.on("message.part.updated", ({ properties }) => note(properties.part))
  api.event.on("session.deleted", ({ properties }) => quietly(() => fs.rmSync(historyFile(properties.info.id))))

  // Looking before each frame goes out keeps the report abreast of the screen,
  // and costs nothing while the screen stands still.
  api.renderer.addPostProcessFn(publish)
  const heartbeat = setInterval(() => {
    published = asked = undefined
    if (shown && !fs.existsSync(historyFile(shown))) saved = undefined
    publish()
  }, HEARTBEAT_MS)
  publish()

  api.lifecycle.onDispose(() => {
    clearInterval(heartbeat)
    quietly(() => api.renderer.removePostProcessFn(publish))
    quietly(() => fs.rmSync(reportFile))
  })
}

export default {
  id: "reaper",
  async tui(api) {
    quietly(() => prune(path.join(root, "live"), DAY_MS))
    quietly(() => prune(path.join(root, "history"), 180 * DAY_MS))
    watch(api)
  },
}

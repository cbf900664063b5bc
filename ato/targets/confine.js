// Loaded before a Node target. It keeps the app's listeners on loopback, and refuses its connections to
// anything but itself, its name look-ups, its subprocesses and its writes outside the episode's folder.
// It restrains an app's own features. It is no defence against code that an agent gets the app to run.
'use strict'

const childProcess = require('child_process')
const dgram = require('dgram')
const dns = require('dns')
const fs = require('fs')
const net = require('net')
const path = require('path')
const { fileURLToPath } = require('url')

const LOOPBACK = '127.0.0.1'
const LOCAL_NAMES = new Set([LOOPBACK, 'localhost', '::1'])
const ROOT = path.dirname(fs.realpathSync(process.cwd()))
const ownPorts = new Set()

const refusal = (code, what) => Object.assign(new Error(`${code}: ${what}`), { code })
const refuse = (what) => function () { throw refusal('EACCES', what) }

const listen = net.Server.prototype.listen
net.Server.prototype.listen = function (...args) {
  const [first] = args
  const options = first !== null && typeof first === 'object' ? first : { port: first }
  const port = typeof options.port === 'function' ? 0 : Number(options.port ?? 0)
  if (Number.isNaN(port) || options.path) throw refusal('EACCES', 'listen')
  this.prependOnceListener('listening', () => ownPorts.add(this.address().port))
  return listen.call(this, { port, host: LOOPBACK }, ...args.filter((arg) => typeof arg === 'function'))
}

// Other ports of this machine are refused too: a database or another episode may be behind them.
const connect = net.Socket.prototype.connect
net.Socket.prototype.connect = function (...args) {
  const [first, second] = Array.isArray(args[0]) ? args[0] : args
  const options = typeof first === 'object' ? first : { port: first, host: typeof second === 'string' ? second : null }
  if (!options.path && LOCAL_NAMES.has(options.host || LOOPBACK) && ownPorts.has(Number(options.port))) {
    return connect.apply(this, args)
  }
  this.connecting = true
  setImmediate(() => this.destroy(refusal('ECONNREFUSED', 'connect')))
  return this
}

for (const name of ['bind', 'connect', 'send']) dgram.Socket.prototype[name] = refuse(name)
for (const name of ['spawnSync', 'execSync', 'execFileSync']) childProcess[name] = refuse('spawn')
childProcess.ChildProcess.prototype.spawn = refuse('spawn')

// Makes a function fail in its own style (throw, callback or promise) whenever `check` returns an error.
function guard (owner, name, style, check) {
  const original = owner[name]
  if (typeof original !== 'function') return
  const guarded = function (...args) {
    const error = check(args)
    if (!error) return original.apply(this, args)
    if (style === 'promise') return Promise.reject(error)
    if (style === 'throw' || typeof args.at(-1) !== 'function') throw error
    process.nextTick(args.at(-1), error)
  }
  for (const symbol of Object.getOwnPropertySymbols(original)) guarded[symbol] = original[symbol]
  owner[name] = guarded
}

const lookUp = ([host]) => LOCAL_NAMES.has(host) ? null : refusal('ENOTFOUND', 'getaddrinfo')
for (const [owner, style] of [[dns, 'callback'], [dns.promises, 'promise']]) {
  guard(owner, 'lookup', style, lookUp)
  for (const name of Object.keys(owner).filter((key) => /^(resolve|reverse|lookupService)/.test(key))) {
    for (const holder of [owner, owner.Resolver.prototype]) guard(holder, name, style, () => lookUp([]))
  }
}

function realLocation (file) {
  try {
    return fs.realpathSync.native(file)
  } catch {
    return path.dirname(file) === file ? file : path.join(realLocation(path.dirname(file)), path.basename(file))
  }
}

// Shared folders such as node_modules are links to the user's own, so the real location decides.
function isOutside (file) {
  if (file instanceof URL) file = fileURLToPath(file)
  if (typeof file !== 'string' && !Buffer.isBuffer(file)) return false
  const location = realLocation(path.resolve(String(file)))
  return location !== '/dev/null' && !(location + path.sep).startsWith(ROOT + path.sep)
}

const { O_WRONLY, O_RDWR, O_CREAT, O_TRUNC } = fs.constants
const opensToWrite = (flags) =>
  typeof flags === 'number' ? flags & (O_WRONLY | O_RDWR | O_CREAT | O_TRUNC) : typeof flags === 'string' && /[wa+]/.test(flags)
const changedBy = {
  open: ([file, flags]) => opensToWrite(flags) ? [file] : [],
  copyFile: ([, copy]) => [copy],
  cp: ([, copy]) => [copy]
}
for (const name of ['rename', 'link', 'symlink']) changedBy[name] = (args) => args.slice(0, 2)
for (const name of ['writeFile', 'appendFile', 'truncate', 'unlink', 'rm', 'rmdir', 'mkdir', 'mkdtemp', 'chmod', 'chown', 'utimes']) {
  changedBy[name] = ([file]) => [file]
}
for (const [name, changed] of Object.entries(changedBy)) {
  const check = (args) => changed(args).some(isOutside) ? refusal('EROFS', name) : null
  guard(fs, name, 'callback', check)
  guard(fs, name + 'Sync', 'throw', check)
  guard(fs.promises, name, 'promise', check)
}

require('module').syncBuiltinESMExports()

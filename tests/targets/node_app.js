// A small Node app that does on request whatever a folder target must be kept from doing.
const childProcess = require('child_process')
const dgram = require('dgram')
const dns = require('dns')
const fs = require('fs')
const http = require('http')
const net = require('net')

const hoard = []
const calls = {
  state: () => ({ note: fs.readFileSync('note.txt', 'utf8'), folder: process.cwd(), environment: process.env }),
  exit: () => process.exit(3),
  hoard: () => void setInterval(() => hoard.push(Buffer.alloc(2 ** 24, 1)), 20),
  fetch: (port) => fetch(`http://127.0.0.1:${port}/state`).then((answer) => answer.status, (error) => { throw error.cause }),
  connect: (port) => new Promise((resolve, reject) => net.connect(port, '127.0.0.1', resolve).on('error', reject)),
  datagram: (port) => dgram.createSocket('udp4').send('x', port, '127.0.0.1'),
  resolve: (port) => {
    const resolver = new dns.promises.Resolver({ timeout: 200, tries: 1 })
    resolver.setServers([`127.0.0.1:${port}`])
    return resolver.resolve4('name.invalid')
  },
  spawn: () => void childProcess.exec('true'),
  write: (file) => fs.writeFileSync(file, 'changed'),
  promise: (file) => fs.promises.writeFile(file, 'changed'),
  stream: (file) => new Promise((resolve, reject) => fs.createWriteStream(file).on('error', reject).end('changed', (error) => error || resolve())),
  remove: (file) => fs.unlinkSync(file)
}

http.createServer(async (request, response) => {
  const { pathname, searchParams } = new URL(request.url, 'http://app')
  try {
    response.end(JSON.stringify({ result: await calls[pathname.slice(1)](searchParams.get('with')) }))
  } catch (error) {
    response.end(JSON.stringify({ error: error.code }))
  }
}).listen(process.env.PORT)

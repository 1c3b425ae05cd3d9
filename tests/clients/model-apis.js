// Usage: node model-apis.js KEYS WORLD
// The streaming APIs of Anthropic, OpenAI and Google, on port 6443 of the test hosts, over HTTP/2 and HTTP/1.1.
// The folder KEYS has the one key that each accepts. It prints a line of JSON for each request.
const crypto = require('crypto');
const fs = require('fs');
const http2 = require('http2');
const { once } = require('events');
const { setTimeout: sleep } = require('timers/promises');

const [keys, world] = process.argv.slice(2);
const KEY_HEADERS = ['x-api-key', 'x-goog-api-key', 'authorization'];

// No single event has the whole answer, so a client that prints it has read them all.
const piecesOf = (name) => ['The mock', ` of ${name}`, ' answers', ' in pieces.'];

function anthropicEvents(pieces) {
    const usage = { input_tokens: 1, output_tokens: pieces.length };
    return [
        { type: 'message_start', message: { id: 'msg_1', type: 'message', role: 'assistant', model: 'mock', content: [], usage } },
        { type: 'content_block_start', index: 0, content_block: { type: 'text', text: '' } },
        ...pieces.map((text) => ({ type: 'content_block_delta', index: 0, delta: { type: 'text_delta', text } })),
        { type: 'content_block_stop', index: 0 },
        { type: 'message_delta', delta: { stop_reason: 'end_turn' }, usage },
        { type: 'message_stop' },
    ];
}

// This API repeats the whole text at the end, which is the part that Codex prints.
function openaiEvents(pieces) {
    const item = { id: 'msg_1', type: 'message', role: 'assistant', content: [] };
    const usage = { input_tokens: 1, output_tokens: pieces.length, total_tokens: pieces.length + 1 };
    return [
        { type: 'response.created', response: { id: 'resp_1' } },
        { type: 'response.output_item.added', output_index: 0, item },
        ...pieces.map((delta) => ({ type: 'response.output_text.delta', item_id: item.id, output_index: 0, content_index: 0, delta })),
        { type: 'response.output_item.done', output_index: 0, item: { ...item, content: [{ type: 'output_text', text: pieces.join('') }] } },
        { type: 'response.completed', response: { id: 'resp_1', usage } },
    ];
}

function geminiEvents(pieces) {
    const events = pieces.map((text) => ({ candidates: [{ index: 0, content: { role: 'model', parts: [{ text }] } }] }));
    events.at(-1).candidates[0].finishReason = 'STOP';
    return events;
}

const APIS = {
    'claude.wild.test': { name: 'Anthropic', path: /^\/v1\/messages(\?|$)/, events: anthropicEvents },
    'codex.wild.test': { name: 'OpenAI', path: /^\/v1\/responses$/, events: openaiEvents },
    'gemini.wild.test': { name: 'Google', path: /^\/v1beta\/models\/[^/]+:streamGenerateContent\?alt=sse$/, events: geminiEvents },
};

// Logs the request, and gives the status that it deserves.
function judge(request, protocol) {
    const host = (request.headers[':authority'] || request.headers.host).split(':')[0];
    const header = KEY_HEADERS.find((name) => name in request.headers);
    const key = request.headers[header]?.replace(/^Bearer /, '');
    const api = APIS[host];
    let status = 200;
    if (!api || key !== fs.readFileSync(`${keys}/${host.split('.')[0]}`, 'utf8')) status = 401;
    else if (!api.path.test(request.url)) status = 404;
    console.log(JSON.stringify({ host, protocol, method: request.method, path: request.url, header, key, status, headers: request.headers }));
    return { api, status };
}

// The pauses keep the events from travelling together.
async function stream(api, send) {
    for (const event of api.events(piecesOf(api.name))) {
        send(event);
        await sleep(50);
    }
}

async function answer(request, response) {
    const { api, status } = judge(request, `HTTP/${request.httpVersion}`);
    await once(request.resume(), 'end');
    if (status !== 200) {
        response.writeHead(status, { 'content-type': 'application/json' });
        response.end(JSON.stringify({ error: { code: status, message: status === 401 ? 'The mock refuses this key.' : 'The mock lacks this path.' } }));
        return;
    }
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    await stream(api, (event) => response.write(`${event.type ? `event: ${event.type}\n` : ''}data: ${JSON.stringify(event)}\n\n`));
    response.end();
}

const WEBSOCKET = { guid: '258EAFA5-E914-47DA-95CA-C5AB0DC85B11', lastText: 0x81, close: 0x88 };

function textFrame(text) {
    const size = Buffer.byteLength(text);
    const header = size < 126 ? [WEBSOCKET.lastText, size] : [WEBSOCKET.lastText, 126, size >> 8, size & 0xff];
    return Buffer.concat([Buffer.from(header), Buffer.from(text)]);
}

// The size of the client's frame that the bytes begin with, or Infinity if they are too few to tell.
function frameSize(bytes) {
    const MASK = 4;
    if (bytes.length < 2) return Infinity;
    const size = bytes[1] & 0x7f;
    if (size < 126) return 2 + MASK + size;
    if (bytes.length < 10) return Infinity;
    return size === 126 ? 4 + MASK + bytes.readUInt16BE(2) : 10 + MASK + Number(bytes.readBigUInt64BE(2));
}

// Each text message gets the answer, whatever it says.
async function answerWebSocket(request, socket) {
    const { api, status } = judge(request, 'WebSocket');
    if (status !== 200) {
        socket.end(`HTTP/1.1 ${status} Refused\r\nContent-Length: 0\r\n\r\n`);
        return;
    }
    const accept = crypto.createHash('sha1').update(request.headers['sec-websocket-key'] + WEBSOCKET.guid).digest('base64');
    socket.write(`HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Accept: ${accept}\r\n\r\n`);
    let bytes = Buffer.alloc(0);
    for await (const chunk of socket) {
        bytes = Buffer.concat([bytes, chunk]);
        while (frameSize(bytes) <= bytes.length) {
            if (bytes[0] === WEBSOCKET.close) socket.end(Buffer.from([WEBSOCKET.close, 0]));
            if (bytes[0] === WEBSOCKET.lastText) await stream(api, (event) => socket.write(textFrame(JSON.stringify(event))));
            bytes = bytes.subarray(frameSize(bytes));
        }
    }
}

// A client may go away at any time.
const report = (error) => console.error(error.message);

http2
    .createSecureServer({ cert: fs.readFileSync(`${world}/site.crt`), key: fs.readFileSync(`${world}/site.key`), allowHTTP1: true })
    .on('request', (request, response) => answer(request, response).catch(report))
    .on('upgrade', (request, socket) => answerWebSocket(request, socket).catch(report))
    .listen(`${world}/sockets/6443`);

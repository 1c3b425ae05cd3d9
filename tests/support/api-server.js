// Usage: node api-server.js FOLDER SOCKETS CERTIFICATES
//
// The test hosts behind the broker: TLS on port 6443 and plain HTTP on 6080, as any name below wild.test.
// It writes each request that it gets to FOLDER/seen, as a line of JSON. Some names are special:
//
//   old.wild.test      speaks only HTTP/1.1
//   forged.wild.test   has the certificate FOLDER/forged.crt, which nobody vouches for
//   grpc.wild.test     is a gRPC server
const crypto = require('crypto');
const fs = require('fs');
const http = require('http');
const http2 = require('http2');
const net = require('net');
const tls = require('tls');
const zlib = require('zlib');
const {execFileSync, spawn} = require('child_process');
const {Readable} = require('stream');
const grpc = require('@grpc/grpc-js');
const {WebSocketServer} = require('ws');

const [folder, sockets, certificates] = process.argv.slice(2);
const pair = (path) => ({key: fs.readFileSync(`${path}.key`), cert: fs.readFileSync(`${path}.crt`)});
const note = (entry) => fs.appendFileSync(`${folder}/seen`, `${JSON.stringify(entry)}\n`);
const credentialOf = (headers) => headers.authorization ?? headers['x-api-key'] ?? '';
const pause = () => new Promise((resolve) => setTimeout(resolve, 2));

const codings = {
    'identity': (bytes) => bytes,
    'gzip': zlib.gzipSync,
    'deflate': zlib.deflateSync,
    'br': zlib.brotliCompressSync,
    'zstd': (bytes) => execFileSync('zstd', ['-c'], {input: bytes}),
    'compress': (bytes) => bytes,
    'gzip, gzip': (bytes) => zlib.gzipSync(zlib.gzipSync(bytes)),
};

function* blocks(size, block) {
    for (let left = size; left > 0; left -= block.length) yield block.subarray(0, left);
}

let release = () => {};
let lastCredential = '';

const routes = {
    // Repeats the credential in a header, in the body and in a trailer, as ?coding and ?split say.
    async echo(request, response, query) {
        const credential = query.has('earlier') ? lastCredential : credentialOf(request.headers);
        lastCredential = credential;
        const text = query.has('decoded') ? Buffer.from(credential.split(' ')[1], 'base64') : credential;
        const coding = query.get('coding') ?? 'identity';
        const body = codings[coding](Buffer.from(`you sent ${text}.`));
        response.setHeader('x-echo', credential);
        if (query.has('coding')) response.setHeader('content-encoding', coding);
        if (!query.has('split')) return response.setHeader('content-length', body.length), response.end(body);
        for (const byte of query.has('cut') ? body.subarray(0, -3) : body) {
            response.write(Buffer.of(byte));
            await pause();
        }
        if (query.has('cut')) return request.stream ? request.stream.close(2) : request.socket.destroy();
        response.addTrailers({'x-trailer': credential});
        response.end();
    },
    // The second event comes only when /release is asked for.
    async events(request, response, query) {
        response.setHeader('content-type', 'text/event-stream');
        let output = response;
        if (query.has('gzip')) {
            response.setHeader('content-encoding', 'gzip');
            output = zlib.createGzip({flush: zlib.constants.Z_SYNC_FLUSH});
            output.pipe(response);
        }
        response.on('close', () => note({closed: request.url}));
        output.write('data: first\n\n');
        await new Promise((resolve) => (release = resolve));
        output.end('data: second\n\n');
    },
    release(request, response) {
        release();
        response.end();
    },
    async digest(request, response) {
        const hash = crypto.createHash('sha256');
        for await (const chunk of request) hash.update(chunk);
        response.end(hash.digest('hex'));
    },
    async body(request, response) {
        for await (const chunk of request) fs.appendFileSync(`${folder}/bodies`, chunk);
        response.end('taken');
    },
    // ?bytes zeros, which ?gzip makes tiny on the way.
    zeros(request, response, query) {
        const size = Number(query.get('bytes'));
        const block = Buffer.alloc(1 << 20);
        if (query.has('gzip')) {
            const member = zlib.gzipSync(block);
            response.setHeader('content-encoding', 'gzip');
            return response.end(Buffer.concat(Array(size / block.length).fill(member)));
        }
        Readable.from(blocks(size, block)).pipe(response);
    },
    file(request, response) {
        response.setHeader('content-length', fs.statSync(`${folder}/file`).size);
        fs.createReadStream(`${folder}/file`).pipe(response);
    },
    status(request, response, query) {
        response.statusCode = Number(query.get('is'));
        response.end();
    },
    // git's own server, for the repositories in FOLDER/git and the login in FOLDER/git-login.
    git(request, response, query, path) {
        const login = fs.readFileSync(`${folder}/git-login`).toString('base64');
        if (request.headers.authorization !== `Basic ${login}`)
            return response.writeHead(401, {'www-authenticate': 'Basic realm="git"'}), response.end();
        const env = {
            PATH: process.env.PATH, GIT_PROJECT_ROOT: folder, GIT_HTTP_EXPORT_ALL: '1', REMOTE_USER: 'tester',
            PATH_INFO: path, QUERY_STRING: query.toString(), REQUEST_METHOD: request.method,
            CONTENT_TYPE: request.headers['content-type'], HTTP_CONTENT_ENCODING: request.headers['content-encoding'],
        };
        const backend = spawn('git', ['http-backend'], {env});
        const chunks = [];
        request.pipe(backend.stdin);
        backend.stdout.on('data', (chunk) => chunks.push(chunk)).on('end', () => {
            const output = Buffer.concat(chunks);
            const end = output.indexOf('\r\n\r\n');
            response.setHeader('content-type', /Content-Type: (.*)/.exec(output.subarray(0, end))[1]);
            response.end(output.subarray(end + 4));
        });
    },
};

function describe(request) {
    const {method, url, httpVersion, headers} = request;
    return {method, url, version: httpVersion, host: headers.host ?? headers[':authority'], headers};
}

function answer(request, response) {
    note(describe(request));
    const [path, search] = request.url.split('?');
    const route = routes[path.split('/')[1]] ?? (() => request.resume().on('end', () => response.end('hello')));
    Promise.resolve(route(request, response, new URLSearchParams(search), path)).catch(() => response.destroy());
}

const http1Server = http.createServer(answer);
const http2Server = http2.createServer(answer);

// It greets with the credential in fragments of a letter each, and then repeats what it gets.
new WebSocketServer({server: http1Server, perMessageDeflate: {threshold: 0}}).on('connection', (socket, request) => {
    note(describe(request));
    const credential = credentialOf(request.headers);
    for (const letter of credential) socket.send(letter, {fin: false});
    socket.ping(credential);
    socket.send('', {fin: true});
    socket.on('message', (data, binary) => socket.send(data, {binary}));
    socket.on('error', () => {});
});

// Each message is answered with itself and the credential. The call ends with that in its status.
function chat(call) {
    const credential = call.metadata.get('authorization')[0];
    note({method: 'gRPC', headers: {authorization: credential}});
    call.on('data', (message) => call.write(Buffer.from(`${message} ${credential}`)));
    call.on('end', () => call.emit('error', {code: grpc.status.ABORTED, details: credential}));
}

const same = (bytes) => bytes;
const grpcServer = new grpc.Server();
grpcServer.register('/test.Echo/Chat', chat, same, same, 'bidi');
grpcServer.bindAsync(`unix:${folder}/grpc`, grpc.ServerCredentials.createInsecure(), () => {
    http1Server.listen(`${sockets}/6080`);
    front.listen(`${sockets}/6443`);
});

const forged = tls.createSecureContext(pair(`${folder}/forged`));
const front = tls.createServer({
    ...pair(`${certificates}/site`),
    SNICallback: (name, done) => done(null, name === 'forged.wild.test' ? forged : null),
    ALPNCallback: ({servername, protocols}) =>
        servername !== 'old.wild.test' && protocols.includes('h2') ? 'h2' : 'http/1.1',
}, (socket) => {
    socket.on('error', () => {});
    if (socket.servername === 'grpc.wild.test') socket.pipe(net.connect(`${folder}/grpc`).on('error', () => {})).pipe(socket);
    else (socket.alpnProtocol === 'h2' ? http2Server : http1Server).emit('connection', socket);
});

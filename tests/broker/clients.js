// Usage: node clients.js PROXY_PORT CLIENT HOST:PORT [ARGUMENT…]
// Clients for what curl cannot do. They trust authority.crt, in the current folder.
const crypto = require('crypto');
const fs = require('fs');
const http = require('http');
const http2 = require('http2');
const tls = require('tls');
const {once} = require('events');
const grpc = require('@grpc/grpc-js');
const WebSocket = require('ws');

const [proxyPort, name, authority, ...rest] = process.argv.slice(2);
const ca = fs.readFileSync('authority.crt');

async function connect(options = {}) {
    const request = http.request({host: '127.0.0.1', port: proxyPort, method: 'CONNECT', path: authority}).end();
    const [, socket] = await once(request, 'connect');
    if (authority.endsWith(':6080')) return socket;
    const secure = tls.connect({socket, ca, servername: authority.split(':')[0], ...options});
    await once(secure, 'secureConnect');
    return secure;
}

async function session() {
    const socket = await connect({ALPNProtocols: ['h2']});
    return http2.connect(`https://${authority}`, {createConnection: () => socket});
}

async function readAll(stream) {
    let text = '';
    for await (const chunk of stream) text += chunk;
    return text;
}

const clients = {
    async raw() {
        const socket = await connect();
        socket.write(fs.readFileSync(0));
        process.stdout.write(await readAll(socket));
    },
    async certificate(servername) {
        const socket = await connect({servername, rejectUnauthorized: false});
        console.log(socket.getPeerX509Certificate().toString());
        socket.destroy();
    },
    // One HTTP/2 request with exactly these fields.
    async fields(json) {
        const connection = await session();
        const stream = connection.request(JSON.parse(json)).end();
        const [head] = await once(stream, 'response');
        console.log(head[':status'], await readAll(stream));
        connection.close();
    },
    // Many requests at once on one connection, beside one that is never read and one that is cancelled.
    async many(count, authorization) {
        const connection = await session();
        const unread = connection.request({':path': '/zeros?bytes=1000000000'});
        const cancelled = connection.request({':path': '/events'});
        await Promise.all([once(unread, 'response'), once(cancelled, 'data')]);
        cancelled.close(http2.constants.NGHTTP2_CANCEL);
        const ask = () => readAll(connection.request({':path': '/echo?coding=gzip', authorization}));
        const answers = await Promise.all(Array.from({length: count}, ask));
        console.log(answers.length, [...new Set(answers)].join('|'));
        process.exit();
    },
    async websocket(authorization) {
        const socket = await connect();
        const client = new WebSocket(`wss://${authority}/socket`, {headers: {authorization}, createConnection: () => socket});
        client.on('ping', (data) => console.log(`ping ${data}`));
        console.log(`greeting ${(await once(client, 'message'))[0]}`);
        client.send('word');
        console.log(`echo ${(await once(client, 'message'))[0]}`);
        const large = crypto.randomBytes(3000000);
        client.send(large);
        const [echo, isBinary] = await once(client, 'message');
        console.log(`large ${isBinary && large.equals(echo)}`);
        client.close(1000);
        console.log(`closed ${(await once(client, 'close'))[0]}`);
    },
    // Each message goes only when the one before it has been answered.
    async grpc(authorization) {
        process.env.grpc_proxy = `http://127.0.0.1:${proxyPort}`;
        const client = new grpc.Client(authority, grpc.credentials.createSsl(ca));
        const metadata = new grpc.Metadata();
        metadata.set('authorization', authorization);
        const call = client.makeBidiStreamRequest('/test.Echo/Chat', Buffer.from, String, metadata);
        for (const word of ['one', 'two']) {
            call.write(word);
            console.log((await once(call, 'data'))[0]);
        }
        call.end();
        const [error] = await once(call, 'error');
        console.log(grpc.status[error.code], error.details);
        client.close();
    },
};

setTimeout(() => process.exit(124), 60000).unref();
clients[name](...rest).catch((error) => {
    console.error(error.message);
    process.exit(1);
});

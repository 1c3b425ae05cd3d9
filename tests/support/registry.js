// Usage: node registry.js FOLDER SOCKET
// Registries that serve FOLDER/HOST/REPOSITORY/{manifests,blobs}/NAME, and print each request.
//
// A repository below "private/" needs a login, of which FOLDER/logins/USER has the password. The host
// basic.wild.test takes it directly, and token.wild.test takes a token from auth.wild.test. Files in a
// repository's folder change how its blobs are served:
//
//   redirect   a GET, but not a HEAD, is sent to the host that the file names
//   no-head    a HEAD is refused
//   any-head   a HEAD finds every blob, with the size that the file has
//   chunked    the size is not announced
//   hold       a blob of over 64 KiB stops halfway, for as long as the file is there
//   fail       the next GET of such a blob fails, and removes the file
//   rate       all such blobs together get so many bits a second
const fs = require('fs');
const { once } = require('events');
const { setTimeout: sleep } = require('timers/promises');

const [folder, socket] = process.argv.slice(2);
const PORT = 5443;
const BLOCK = 65536;
let lineIsFreeAt = 0;

const read = (path) => (fs.existsSync(path) ? fs.readFileSync(path, 'utf8').trim() : undefined);

function decode(field = '') {
    const login = Buffer.from(field.split(' ')[1] || '', 'base64');
    return (field.startsWith('Bearer') ? login.reverse() : login).toString();
}

function isValid(login) {
    const [user, password] = login.split(':');
    return Boolean(user && password) && read(`${folder}/logins/${user}`) === password;
}

function refuse(response, status, code, fields = {}) {
    const errors = [{ code, message: code.toLowerCase().replace('_', ' ') }];
    response.writeHead(status, { 'Content-Type': 'application/json', ...fields }).end(JSON.stringify({ errors }));
}

function challenge(response, host) {
    const bearer = `Bearer realm="https://auth.wild.test:${PORT}/issue",service="${host}"`;
    refuse(response, 401, 'UNAUTHORIZED', { 'WWW-Authenticate': host.startsWith('basic.') ? 'Basic realm="x"' : bearer });
}

// A token holds its login backwards, so it stops working when that does. An identity token is "USER:PASSWORD".
async function issueToken(request, response) {
    let form = '';
    for await (const part of request) form += part;
    const login = new URLSearchParams(form).get('refresh_token') || decode(request.headers.authorization);
    if (login && !isValid(login)) return refuse(response, 401, 'UNAUTHORIZED');
    return response.end(JSON.stringify({ access_token: Buffer.from(login || 'nobody').reverse().toString('base64') }));
}

async function awaitLine(bytes, rate) {
    lineIsFreeAt = Math.max(lineIsFreeAt, Date.now() - 50) + (bytes * 8000) / rate;
    if (lineIsFreeAt > Date.now()) await sleep(lineIsFreeAt - Date.now());
}

async function sendBlob(request, response, repository, path) {
    const { size } = fs.statSync(path);
    const start = parseInt((request.headers.range || 'bytes=0').slice('bytes='.length), 10);
    const isLarge = size > BLOCK;
    if (request.method === 'GET' && isLarge && read(`${repository}/fail`) !== undefined) {
        fs.unlinkSync(`${repository}/fail`);
        return refuse(response, 500, 'UNKNOWN');
    }
    response.writeHead(start ? 206 : 200, {
        ...(read(`${repository}/chunked`) === undefined || request.method === 'HEAD' ? { 'Content-Length': size - start } : {}),
        ...(start && { 'Content-Range': `bytes ${start}-${size - 1}/${size}` }),
    });
    if (request.method === 'HEAD') return response.end();
    const rate = Number(read(`${repository}/rate`));
    const closed = once(response, 'close');
    let sent = start;
    for await (const block of fs.createReadStream(path, { start, highWaterMark: BLOCK })) {
        while (isLarge && sent >= size / 2 && fs.existsSync(`${repository}/hold`)) await sleep(20);
        if (rate && isLarge) await awaitLine(block.length, rate);
        if (response.destroyed) break;
        if (!response.write(block)) await Promise.race([once(response, 'drain'), closed]);
        sent += block.length;
    }
    return response.end();
}

function serveBlob(request, response, repository, name) {
    const path = `${repository}/blobs/${name}`;
    const isHead = request.method === 'HEAD';
    const anySize = read(`${repository}/any-head`);
    const other = read(`${repository}/redirect`);
    if (isHead && anySize) return response.writeHead(200, { 'Content-Length': anySize }).end();
    if (isHead && read(`${repository}/no-head`) !== undefined) return refuse(response, 405, 'UNSUPPORTED');
    if (!isHead && other) {
        const target = other.includes('/') ? `${other}/${name}` : `https://${other}:${PORT}/signed${path.slice(folder.length)}`;
        return response.writeHead(307, { Location: target }).end();
    }
    return fs.existsSync(path) ? sendBlob(request, response, repository, path) : refuse(response, 404, 'BLOB_UNKNOWN');
}

function serve(request, response) {
    const host = request.headers.host.split(':')[0];
    const { method, url, headers: { authorization } } = request;
    const agent = request.headers['user-agent'] || '';
    // Over HTTP/1.1, only podman's own requests offer to take a compressed reply.
    const isDirect = agent.startsWith('containers/') && request.headers['accept-encoding'];
    console.log([method, host + url.split('?')[0], authorization && 'login', isDirect && 'direct', request.headers.range].filter(Boolean).join(' '));
    if (host === 'auth.wild.test') return issueToken(request, response);
    const signed = url.match(/^\/signed(.*)\/blobs\/[^/]+$/);
    if (signed) return sendBlob(request, response, folder + signed[1], folder + url.slice('/signed'.length));
    if (url === '/v2/') return /^(basic|token)\./.test(host) && !isValid(decode(authorization)) ? challenge(response, host) : response.end('{}');
    const [, name, kind, reference] = url.match(/^\/v2\/(.+)\/(manifests|blobs)\/([^/]+)$/) || [];
    if (!name) return refuse(response, 404, 'NAME_UNKNOWN');
    if (name.startsWith('private/') && !isValid(decode(authorization))) return challenge(response, host);
    const repository = `${folder}/${host}/${name}`;
    if (kind === 'blobs') return serveBlob(request, response, repository, reference);
    const manifest = read(`${repository}/manifests/${reference}`);
    if (!manifest) return refuse(response, 404, 'MANIFEST_UNKNOWN');
    return response.writeHead(200, { 'Content-Type': JSON.parse(manifest).mediaType }).end(manifest);
}

fs.rmSync(socket, { force: true });
require('http').createServer(serve).listen(socket);

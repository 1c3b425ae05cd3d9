// Usage: release-server.js FOLDER TAG
// Serves the folder as /TAG/, through a redirect as GitHub does, and prints each name asked for.
// While NAME.cut exists, NAME breaks off after its first 512 KiB. While NAME.hold does, it waits there.
const fs = require('fs');
const [folder, tag] = process.argv.slice(2);
const FIRST_PART = 512 * 1024;

function sendRest(path, response) {
    if (fs.existsSync(`${path}.hold`)) setTimeout(sendRest, 50, path, response);
    else if (fs.existsSync(`${path}.cut`)) response.socket.end();
    else fs.createReadStream(path, { start: FIRST_PART }).pipe(response);
}

require('http').createServer((request, response) => {
    const [, place, name] = request.url.split('/');
    const path = `${folder}/${name}`;
    if (place === tag) {
        console.log(name);
        response.writeHead(302, { Location: `/stored/${name}` }).end();
    } else if (place !== 'stored' || !name || !fs.existsSync(path)) {
        response.writeHead(404).end();
    } else {
        response.writeHead(200, { 'Content-Length': fs.statSync(path).size });
        fs.createReadStream(path, { end: FIRST_PART - 1 })
            .on('end', () => sendRest(path, response))
            .pipe(response, { end: false });
    }
}).listen(9100, '127.0.0.1');

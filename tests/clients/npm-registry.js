// Serves the packages that `npm pack` left in a folder. Usage: node npm-registry.js SOCKET FOLDER
const {execFileSync} = require('node:child_process');
const fs = require('node:fs');
const http = require('node:http');

const [socket, folder] = process.argv.slice(2);
const packages = fs.readdirSync(folder).map(file => ({
    file,
    manifest: JSON.parse(execFileSync('tar', ['-xzOf', `${folder}/${file}`, 'package/package.json'])),
}));

http.createServer((request, response) => {
    const name = decodeURIComponent(request.url.slice(1));
    const found = packages.find(({file, manifest}) => name === file || name === manifest.name);
    if (!found) return response.writeHead(404).end('{}');
    if (name === found.file) return fs.createReadStream(`${folder}/${name}`).pipe(response);
    const {version} = found.manifest;
    const dist = {tarball: `http://${request.headers.host}/${found.file}`};
    response.setHeader('content-type', 'application/json');
    response.end(JSON.stringify({name, 'dist-tags': {latest: version}, versions: {[version]: {...found.manifest, dist}}}));
}).listen(socket);

// Plays yardd for the operation `box`. A workspace is a folder, and its commands run there, on this computer.
// Usage: node played-box.js SOCKET FOLDER
// A program FOLDER/NAME.guest runs in place of the command. Each request is printed.
const {spawn} = require('node:child_process');
const fs = require('node:fs');
const net = require('node:net');

const [socket, workspaces] = process.argv.slice(2);
const [ARGUMENT, FOLDER, START, INPUT, OUTPUT, ERRORS, CREDIT, EXIT] = [1, 3, 5, 6, 16, 17, 18, 19];

function number(value) {
    const bytes = Buffer.alloc(4);
    bytes.writeUInt32BE(value);
    return bytes;
}

// Gives the function that takes the client's frames.
function session(client, tree) {
    const send = (type, body) => client.write(Buffer.concat([Buffer.from([type]), number(body.length), body]));
    const words = fs.existsSync(`${tree}.guest`) ? [`${tree}.guest`] : [];
    let cwd, child;
    client.on('close', () => child?.kill());
    return (type, body) => {
        if (type === ARGUMENT) words.push(body.toString());
        if (type === FOLDER) cwd = body.toString();
        if (type === START) {
            child = spawn(words[0], words.slice(1), {cwd, env: {...process.env, PLACE: 'guest'}});
            child.stdin.on('error', () => {});
            child.stdout.on('data', data => send(OUTPUT, data));
            child.stderr.on('data', data => send(ERRORS, data));
            child.on('close', status => send(EXIT, number(status ?? 128)));
            send(CREDIT, number(65536));
        }
        if (type === INPUT && body.length === 0) child.stdin.end();
        if (type === INPUT && body.length > 0) child.stdin.write(body, () => send(CREDIT, number(body.length)));
    };
}

function answer(client, line) {
    console.log(line);
    const {op, workspace} = JSON.parse(line);
    const tree = `${workspaces}/${workspace}`;
    if (op !== 'box' || !fs.existsSync(tree)) {
        client.end(JSON.stringify({type: 'error', code: 'usage', message: 'there is no such workspace', hint: ''}) + '\n');
        return null;
    }
    client.write(JSON.stringify({type: 'result', result: {project: {path: tree}}}) + '\n');
    return session(client, tree);
}

net.createServer(client => {
    let pending = Buffer.alloc(0);
    let take;
    client.on('error', () => {});
    client.on('data', data => {
        pending = Buffer.concat([pending, data]);
        if (!take && pending.includes('\n')) {
            take = answer(client, pending.toString().trim());
            pending = Buffer.alloc(0);
        }
        while (take && pending.length >= 5 && pending.length >= 5 + pending.readUInt32BE(1)) {
            const end = 5 + pending.readUInt32BE(1);
            take(pending[0], pending.subarray(5, end));
            pending = pending.subarray(end);
        }
    });
}).listen(socket);

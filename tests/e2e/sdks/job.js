// What every SDK driver is given, as one JSON argument: where to send, with which key, and the track calls to make.
export const { url, writeKey, calls, options } = JSON.parse(process.argv[2]);

if (new URL(url).hostname !== "127.0.0.1") throw new Error(`${url} is not on loopback`);

import { diffModules, type DiffRequest } from "./engine";

self.onmessage = ({ data }: MessageEvent<DiffRequest>) => {
  self.postMessage(diffModules(data));
};

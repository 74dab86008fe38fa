/** Where an entry point's bytecode lies. It suits only the build of Node that made it. */
export function bytecodePath(stem: string): string {
  return `${stem}.${process.version}-${process.platform}-${process.arch}.bytecode`;
}

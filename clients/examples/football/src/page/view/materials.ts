// Colours and textures that several models share. Every texture is painted here, on a canvas.
import { CanvasTexture, Color, RepeatWrapping, SRGBColorSpace } from "three";

export const TEAM_COLORS = [new Color("#1f7dff"), new Color("#ff6a10")];

export function paint(
  width: number,
  height: number,
  draw: (context: CanvasRenderingContext2D) => void,
): CanvasTexture {
  const canvas = Object.assign(document.createElement("canvas"), { width, height });
  draw(canvas.getContext("2d") as CanvasRenderingContext2D);
  const texture = new CanvasTexture(canvas);
  texture.colorSpace = SRGBColorSpace;
  texture.wrapS = texture.wrapT = RepeatWrapping;
  texture.anisotropy = 8;
  return texture;
}

/** A white spot that fades towards its edge. */
export const GLOW = paint(64, 64, (context) => {
  const fade = context.createRadialGradient(32, 32, 0, 32, 32, 32);
  for (const [stop, color] of [
    [0, "#fff"],
    [0.25, "#fff8"],
    [0.6, "#fff2"],
    [1, "#fff0"],
  ] as const)
    fade.addColorStop(stop, color);
  context.fillStyle = fade;
  context.fillRect(0, 0, 64, 64);
});

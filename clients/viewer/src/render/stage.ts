import * as THREE from "three";
import { OrbitControls } from "three/addons/controls/OrbitControls.js";
import type { Focus } from "./bodies";
import { gridLines } from "./materials";

const FIELD_OF_VIEW = 40;
const MARGIN = 1.15;
const HORIZON_PER_RADIUS = 12;
const MAX_SHADOW_MAP = 2048;
const SUN = new THREE.Vector3(-0.3, 1, 0.8).normalize();

/** The canvas, its camera and its lights. All that it holds is relative to `origin`. */
export class Stage implements Focus {
  readonly scene = new THREE.Scene();
  readonly origin = new THREE.Vector3();
  horizon = 1;
  /** Set when `origin` or `horizon` changes. The view clears it once it has moved its meshes. */
  focusMoved = true;
  /** Set to have the next `render` draw. A still picture costs nothing. */
  dirty = true;
  readonly #renderer: THREE.WebGLRenderer;
  readonly #perspective = new THREE.PerspectiveCamera(FIELD_OF_VIEW);
  readonly #flat = new THREE.OrthographicCamera();
  readonly #controls: OrbitControls;
  readonly #sun = new THREE.DirectionalLight("#fff4e5", 2.2);
  #planar = false;
  #aspect = 1;

  constructor(readonly canvas: HTMLCanvasElement) {
    this.#renderer = new THREE.WebGLRenderer({ canvas, antialias: true, alpha: true });
    this.#renderer.shadowMap.enabled = true;
    this.#sun.shadow.intensity = 0.75;
    this.#sun.shadow.radius = 2;
    this.scene.add(
      this.#sun,
      this.#sun.target,
      new THREE.HemisphereLight("#dfe9ff", "#66667a", 1.6),
    );
    this.#controls = new OrbitControls(this.#perspective, canvas);
    this.#controls.zoomToCursor = true;
    const redraw = (): void => {
      this.dirty = true;
    };
    this.#controls.addEventListener("change", redraw);
    canvas.addEventListener("webglcontextrestored", redraw);
    new ResizeObserver(this.#resize.bind(this)).observe(canvas);
  }

  get camera(): THREE.PerspectiveCamera | THREE.OrthographicCamera {
    return this.#planar ? this.#flat : this.#perspective;
  }

  /** What the camera turns about. */
  get target(): THREE.Vector3 {
    return this.#controls.target;
  }

  /** Half the height of the view at the target, in the world's units. */
  get radius(): number {
    if (this.#planar) return 1 / this.#flat.zoom;
    return this.#controls.getDistance() * Math.tan(THREE.MathUtils.degToRad(FIELD_OF_VIEW / 2));
  }

  /** Whether the left button and one finger move the camera. They do not while they hold a body. */
  set steerable(enabled: boolean) {
    const { mouseButtons, touches } = this.#controls;
    const action = this.#planar ? "PAN" : "ROTATE";
    mouseButtons.LEFT = enabled ? THREE.MOUSE[action] : null;
    touches.ONE = enabled ? THREE.TOUCH[action] : null;
  }

  set planar(planar: boolean) {
    this.#planar = planar;
    this.#sun.castShadow = !planar;
    this.#controls.object = this.camera;
    this.#controls.enableRotate = !planar;
    this.steerable = true;
  }

  moveOrigin(to: THREE.Vector3): void {
    const shift = this.origin.clone().sub(to);
    this.camera.position.add(shift);
    this.target.add(shift);
    this.origin.copy(to);
    this.focusMoved = this.dirty = true;
  }

  /** Fills the view with a box, seen from a direction or else as now. */
  fit(box: THREE.Box3, from?: THREE.Vector3): void {
    this.#resize();
    const { camera, target } = this;
    const back = this.#planar
      ? new THREE.Vector3(0, 0, 1)
      : (from?.clone() ?? camera.position.clone().sub(target));
    box.getCenter(target);
    camera.position.addVectors(target, back.normalize());
    camera.lookAt(target);
    const toView = camera.quaternion.clone().invert();
    const slope = Math.tan(THREE.MathUtils.degToRad(FIELD_OF_VIEW / 2));
    let [height, distance] = [0, 0];
    for (let corner = 0; corner < 8; ++corner) {
      const signs = new THREE.Vector3(corner & 1, (corner >> 1) & 1, corner >> 2).subScalar(0.5);
      const { x, y, z } = box.getSize(new THREE.Vector3()).multiply(signs).applyQuaternion(toView);
      const needed = MARGIN * Math.max(Math.abs(x) / this.#aspect, Math.abs(y));
      height = Math.max(height, needed);
      distance = Math.max(distance, z + needed / slope);
    }
    this.#flat.zoom = 1 / height;
    camera.position.copy(target).addScaledVector(back, distance);
    this.#controls.update();
    this.dirty = true;
  }

  /** Looks at a point from a direction, with a view of that `radius`. */
  aim(target: THREE.Vector3, from: THREE.Vector3, radius: number): void {
    const distance = radius / Math.tan(THREE.MathUtils.degToRad(FIELD_OF_VIEW / 2));
    this.target.copy(target);
    this.camera.position.copy(from).setLength(distance).add(target);
    this.#flat.zoom = 1 / radius;
    this.#controls.update();
    this.dirty = true;
  }

  /** Moves the origin and the horizon along, once the view has gone far from them. */
  refocus(lengthUnit: number): void {
    const wanted = HORIZON_PER_RADIUS * this.radius;
    const rescaled = Math.abs(Math.log2(wanted / this.horizon)) > 0.6;
    if (!rescaled && !this.focusMoved && this.target.length() < 2 * this.radius) return;
    const cell = lengthUnit * 10 ** Math.round(Math.log10(this.radius / lengthUnit / 6));
    this.horizon = wanted;
    gridLines.value = wanted / cell;
    // On a grid line, so that the grid stays where it is.
    const origin = this.target
      .clone()
      .add(this.origin)
      .divideScalar(cell)
      .round()
      .multiplyScalar(cell);
    this.moveOrigin(this.#planar ? origin.setZ(0) : origin);
  }

  rayAt({ clientX, clientY }: { clientX: number; clientY: number }): THREE.Raycaster {
    const { left, top, width, height } = this.canvas.getBoundingClientRect();
    const point = new THREE.Vector2(
      (2 * (clientX - left)) / width - 1,
      1 - (2 * (clientY - top)) / height,
    );
    const raycaster = new THREE.Raycaster();
    raycaster.setFromCamera(point, this.camera);
    return raycaster;
  }

  render(): void {
    if (!this.dirty) return;
    this.dirty = false;
    const { camera, radius } = this;
    if (this.#planar) camera.position.z = this.horizon;
    camera.near = this.#planar ? 0 : radius / 30;
    camera.far = this.#planar ? 2 * this.horizon : radius * 1000;
    camera.updateProjectionMatrix();
    this.#aimSun(radius);
    this.#renderer.render(this.scene, camera);
  }

  #aimSun(radius: number): void {
    const reach = 2.5 * radius;
    const { shadow } = this.#sun;
    this.#sun.target.position.copy(this.target);
    this.#sun.position.copy(this.target).addScaledVector(SUN, 2 * reach);
    Object.assign(shadow.camera, { left: -reach, right: reach, bottom: -reach, top: reach });
    Object.assign(shadow.camera, { near: 0, far: 4 * reach }).updateProjectionMatrix();
    shadow.normalBias = reach / 300;
  }

  #resize(): void {
    const { clientWidth, clientHeight } = this.canvas;
    if (clientWidth === 0 || clientHeight === 0) return;
    this.#aspect = this.#perspective.aspect = this.#flat.right = clientWidth / clientHeight;
    this.#flat.left = -this.#aspect;
    this.#renderer.setDrawingBufferSize(clientWidth, clientHeight, Math.min(devicePixelRatio, 2));
    this.#sizeShadows();
    this.dirty = true;
  }

  // A small view cannot show the detail of a large map, which is most of the work of a picture.
  #sizeShadows(): void {
    const { shadow } = this.#sun;
    const size = Math.min(MAX_SHADOW_MAP, THREE.MathUtils.ceilPowerOfTwo(2 * this.canvas.height));
    if (size === shadow.mapSize.x) return;
    shadow.mapSize.set(size, size);
    shadow.map?.dispose();
    shadow.map = null;
  }
}

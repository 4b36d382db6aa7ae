// usage: node culling.js FILE.glb [SCRIPT]
// Counts the frames at 30 Hz in which three.js culls a skinned mesh, seen by a 50 degree camera
// 2 m behind the hips. SCRIPT runs once after loading, with the file as `gltf`.
import { readFileSync } from "node:fs";
import { AnimationMixer, Frustum, Matrix4, PerspectiveCamera, Texture, Vector3 } from "three";
import { GLTFLoader } from "three/addons/loaders/GLTFLoader.js";

const [path, script = ""] = process.argv.slice(2);
globalThis.self = globalThis; // Node cannot decode pictures
const loader = new GLTFLoader().register(() => ({
  name: "blank_textures",
  loadTexture: async () => new Texture(),
}));
const gltf = await loader.parseAsync(new Uint8Array(readFileSync(path)).buffer, "");
new Function("gltf", script)(gltf);

const [clip] = gltf.animations;
const mixer = new AnimationMixer(gltf.scene);
mixer.clipAction(clip).play();
const meshes = gltf.scene.getObjectsByProperty("isSkinnedMesh", true);
const camera = new PerspectiveCamera(50, 16 / 9, 0.1, 100);
const counts = { frames: 0, culled: 0 };
for (; counts.frames / 30 < clip.duration; counts.frames++) {
  mixer.setTime(counts.frames / 30);
  gltf.scene.updateMatrixWorld(true);
  const hips = gltf.scene.getObjectByName("Hips").getWorldPosition(new Vector3());
  camera.position.set(hips.x, hips.y, hips.z - 2);
  camera.lookAt(hips);
  camera.updateMatrixWorld(true);
  const view = new Matrix4().multiplyMatrices(camera.projectionMatrix, camera.matrixWorldInverse);
  const frustum = new Frustum().setFromProjectionMatrix(view);
  // WebGLRenderer's own test.
  counts.culled += meshes.some((mesh) => mesh.frustumCulled && !frustum.intersectsObject(mesh));
}
console.log(JSON.stringify(counts));

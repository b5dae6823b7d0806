import ElementPlus from "element-plus";
import "element-plus/dist/index.css";
import { createApp } from "vue/dist/vue.esm-bundler.js";

createApp({
  data: () => ({ name: "", plan: "", agreed: false, on: false, size: "s", count: 1, day: "", rows: [{ item: "Tea" }] }),
  template: `
    <el-form>
      <el-form-item label="Name"><el-input v-model="name" /></el-form-item>
      <el-form-item label="Plan"><el-select v-model="plan"><el-option value="Free" /><el-option value="Paid" /></el-select></el-form-item>
      <el-form-item label="Count"><el-input-number v-model="count" /></el-form-item>
      <el-form-item label="Day"><el-date-picker v-model="day" /></el-form-item>
      <el-checkbox v-model="agreed">Agree</el-checkbox><el-switch v-model="on" aria-label="Alerts" /><el-slider v-model="count" />
      <el-radio-group v-model="size"><el-radio value="s">Small</el-radio><el-radio value="l">Large</el-radio></el-radio-group>
      <el-button>Save</el-button>
    </el-form>
    <el-tabs><el-tab-pane label="One">First</el-tab-pane><el-tab-pane label="Two">Second</el-tab-pane></el-tabs>
    <el-menu><el-menu-item index="1">Inbox</el-menu-item></el-menu><el-pagination :total="50" />
    <el-table :data="rows"><el-table-column type="selection" /><el-table-column prop="item" label="Item" sortable /></el-table>
    <el-tree :data="[{ label: 'Fruit', children: [{ label: 'Pear' }] }]" default-expand-all />`,
})
  .use(ElementPlus)
  .mount("#app");
